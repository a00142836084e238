package study

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"beastdb/queries"
)

// ReadPrimary finds the queries that the study preregisters. A file of SQL wins over a built-in query of its name.
func (s *Study) ReadPrimary() error {
	s.Primary = nil
	for _, name := range s.PrimaryQueries {
		q, err := s.readQuery(name)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(s.Primary, func(other queries.Query) bool { return other.Name == q.Name }) {
			return fmt.Errorf("two of them are called %s", q.Name)
		}
		s.Primary = append(s.Primary, q)
	}
	return nil
}

func (s *Study) readQuery(name string) (queries.Query, error) {
	path, isSQL := s.path(name), strings.EqualFold(filepath.Ext(name), ".sql")
	if _, err := os.Stat(path); err != nil || !isSQL {
		q, err := queries.Find(name)
		if err != nil && isSQL {
			return q, fmt.Errorf("there is no file %s, and %w", path, err)
		}
		return q, err
	}
	file, err := os.Open(path)
	if err != nil {
		return queries.Query{}, err
	}
	defer file.Close()
	text, err := queries.ReadSQL(path, file)
	if err == nil && strings.TrimSpace(text) == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	return queries.Own(filepath.Base(name), text), err
}
