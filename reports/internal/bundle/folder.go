package bundle

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const draftPrefix = ".beastdb-draft-"

// replaceBundle has build fill a draft, which then takes the place of the folder's contents.
// The folder must be missing, empty, or a bundle just as it was published. If build fails, it is left as it was.
func replaceBundle(folder string, build func(draft string) error) error {
	if _, err := replaceable(folder); err != nil {
		return err
	}
	_, missing := os.Stat(folder)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if missing != nil {
		defer os.Remove(folder) // only if it is still empty
	}
	// Inside the folder, so that it is on the same disk and the folder itself need not move.
	draft, err := os.MkdirTemp(folder, draftPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if draft, err = filepath.Abs(draft); err != nil {
		return err
	}
	if err := build(draft); err != nil {
		return err
	}
	if err := writeSums(draft); err != nil {
		return err
	}
	old, err := replaceable(folder) // again, since building takes a while
	if err != nil {
		return err
	}
	for _, entry := range old {
		if entry.Name() != filepath.Base(draft) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(folder, entry.Name())))
		}
	}
	fresh, unread := os.ReadDir(draft)
	for _, entry := range fresh {
		err = errors.Join(err, os.Rename(filepath.Join(draft, entry.Name()), filepath.Join(folder, entry.Name())))
	}
	return errors.Join(err, unread)
}

// replaceable returns the folder's entries, if nothing would be lost with them.
func replaceable(folder string) ([]os.DirEntry, error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	isDraft := func(name string) bool { return strings.HasPrefix(name, draftPrefix) }
	first := slices.IndexFunc(entries, func(entry os.DirEntry) bool { return !isDraft(entry.Name()) })
	if first < 0 {
		return entries, nil
	}
	listed, err := readSums(folder)
	if err != nil {
		return nil, fmt.Errorf("%s holds %s, and is no bundle: name a new or empty folder", folder, entries[first].Name())
	}
	faults, err := checkSums(folder, listed, isDraft)
	if len(faults) > 0 {
		return nil, fmt.Errorf("%s holds a bundle that has been changed (%s): name a new or empty folder", folder, faults[0])
	}
	return entries, err
}

// sumFiles gives each file's SHA-256 by its path in the folder. Anything but a plain file or a folder has an empty one.
func sumFiles(folder string, skip func(name string) bool) (map[string]string, error) {
	sums, files := map[string]string{}, os.DirFS(folder)
	return sums, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == "." || name == sumsFile:
			return err
		case skip(path.Base(name)) && entry.IsDir():
			return fs.SkipDir
		case skip(path.Base(name)) || entry.IsDir():
			return nil
		}
		// A download cache may hold each file as a link.
		if info, err := fs.Stat(files, name); err != nil || !info.Mode().IsRegular() {
			sums[name] = ""
			return nil
		}
		file, err := files.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		hash := sha256.New()
		_, err = io.Copy(hash, file)
		sums[name] = fmt.Sprintf("%x", hash.Sum(nil))
		return err
	})
}

func writeSums(folder string) error {
	sums, err := sumFiles(folder, func(string) bool { return false })
	if err != nil {
		return err
	}
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		lines.WriteString(sums[name] + "  " + name + "\n")
	}
	return os.WriteFile(filepath.Join(folder, sumsFile), []byte(lines.String()), 0o666)
}

var sumLine = regexp.MustCompile(`^([0-9a-f]{64}) [ *](?:\./)?(.+)$`)

func readSums(folder string) (map[string]string, error) {
	text, err := os.ReadFile(filepath.Join(folder, sumsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a bundle: it has no %s", folder, sumsFile)
	} else if err != nil {
		return nil, err
	}
	sums := map[string]string{}
	for i, line := range strings.Split(string(text), "\n") {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		match := sumLine.FindStringSubmatch(line)
		if match == nil {
			return nil, fmt.Errorf("%s, line %d: want a SHA-256 and a file's name, found %.80q", filepath.Join(folder, sumsFile), i+1, line)
		}
		sums[match[2]] = match[1]
	}
	if sums[manifestFile] == "" || sums[databaseFile] == "" {
		return nil, fmt.Errorf("%s is not a bundle: its %s does not list %s and %s", folder, sumsFile, manifestFile, databaseFile)
	}
	return sums, nil
}

func checkSums(folder string, listed map[string]string, skip func(name string) bool) (faults []string, err error) {
	found, err := sumFiles(folder, skip)
	for name, sum := range found {
		if want, ok := listed[name]; !ok {
			faults = append(faults, name+" is not listed in "+sumsFile)
		} else if sum != want {
			faults = append(faults, name+" does not match its checksum")
		}
	}
	for name := range listed {
		if _, ok := found[name]; !ok {
			faults = append(faults, name+" is missing")
		}
	}
	slices.Sort(faults)
	return faults, err
}
