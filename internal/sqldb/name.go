package sqldb

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Name is that of a table.
type Name struct {
	Schema string // empty: the connection's own
	Table  string
}

// A table's name leaves room for a suffix in PostgreSQL's 63 bytes.
var validName = regexp.MustCompile(`^(?:([a-z_][a-z0-9_]{0,62})\.)?([a-z_][a-z0-9_]{0,47})$`)

// ParseName reads "table" or "schema.table".
func ParseName(name string) (Name, error) {
	parts := validName.FindStringSubmatch(name)
	if parts == nil {
		return Name{}, fmt.Errorf("a table's name is 1 to 48 of a-z, 0-9 and _, with no digit first, "+
			"and may follow a schema's name and a dot, unlike %.100q", name)
	}
	return Name{parts[1], parts[2]}, nil
}

func (n Name) String() string {
	if n.Schema == "" {
		return n.Table
	}
	return n.Schema + "." + n.Table
}

// WithSuffix names an index or another table that belongs to this one.
func (n Name) WithSuffix(suffix string) Name { return Name{n.Schema, n.Table + suffix} }

// Quoted returns the name as a statement has it.
func (n Name) Quoted(kind Kind) string {
	quote := `"`
	if kind == MySQL {
		quote = "`"
	}
	return quote + strings.Replace(n.String(), ".", quote+"."+quote, 1) + quote
}

// SQL puts the name in place of {table}, and gives each ? the form that kind takes.
func (n Name) SQL(kind Kind, statement string) string {
	statement = strings.ReplaceAll(statement, "{table}", n.Quoted(kind))
	for i := 1; kind == PostgreSQL && strings.Contains(statement, "?"); i++ {
		statement = strings.Replace(statement, "?", "$"+strconv.Itoa(i), 1)
	}
	return statement
}

// Index returns the part that is an index of the table, in SQLite or PostgreSQL.
func (n Name) Index(kind Kind, suffix, columns string) Part {
	// An index is in its table's schema. SQLite wants to hear that of the index, and PostgreSQL of the table.
	index, table := n.WithSuffix(suffix), n
	if kind == SQLite {
		table.Schema = ""
	} else {
		index.Schema = ""
	}
	return Part{
		Name:      index.Table,
		Statement: fmt.Sprintf("CREATE INDEX IF NOT EXISTS %s ON %s (%s)", index.Quoted(kind), table.Quoted(kind), columns),
	}
}
