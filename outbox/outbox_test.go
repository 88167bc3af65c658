package outbox_test

import (
	"testing"

	"github.com/vowq/vowq/internal/sqlsuite"
)

func TestOnSQLite(t *testing.T) { sqlsuite.Outbox(t, sqlsuite.SQLite) }
