package store

import "fmt"

// news is what a handle has come across. Some of it may have been mended by the time that the user is told.
type news struct {
	holder             string // kept results out of the file
	strayLog, leftOver bool
	warnings           []string
}

func (db *DB) note(change func(*news)) {
	db.mutex.Lock()
	defer db.mutex.Unlock()
	change(&db.news)
}

func (db *DB) warn(warnings ...string) {
	db.note(func(n *news) { n.warnings = append(n.warnings, warnings...) })
}

// Warnings returns, once, what the user should hear of the database's state.
func (db *DB) Warnings() []string {
	var n news
	db.note(func(current *news) { n, *current = *current, news{} })
	if n.strayLog && stampOf(db.log()) != "" {
		n.warnings = append(n.warnings, db.name+logEnding+" may be another database's, so it was not read. Other DuckDB clients would read it: move it away")
	}
	switch folder := db.Pending(); {
	case folder == "":
	case n.holder != "":
		n.warnings = append(n.warnings, fmt.Sprintf("%s has %s open for writing, so results wait in %s. "+
			"beastdb counts them there; once the file is closed, `beastdb merge` puts them in it", n.holder, db.name, folder))
	case n.leftOver:
		n.warnings = append(n.warnings, fmt.Sprintf("results wait in %s. "+
			"beastdb counts them there; `beastdb merge` puts them in the file, for other clients and for copying", folder))
	}
	return n.warnings
}
