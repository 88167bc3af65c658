package once_test

import (
	"testing"

	"github.com/vowq/vowq/internal/sqlsuite"
)

func TestOnSQLite(t *testing.T) { sqlsuite.Once(t, sqlsuite.SQLite) }

func TestDuplicatesOnSQLite(t *testing.T) { sqlsuite.Duplicates(t, sqlsuite.SQLite) }
