package bundle

import (
	"cmp"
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

	"beastdb/schema/disk"
)

// replacing marks a folder whose files are being swapped, so that a publish that was killed then can be repeated.
const replacing = ".beastdb-replacing"

// entries are a bundle's, with the sums last: it is no bundle until they are there.
var entries = []string{databaseFile, manifestFile, cardFile, citationFile, htmlFile, markdownFile, "tables", "results", "queries", sumsFile}

func isOurs(name string) bool { return strings.HasPrefix(name, ".beastdb-") }

// replaceBundle has build fill a draft, which then takes the place of the folder's contents.
// The folder must be missing, empty, or a bundle just as it was published. If build fails, it is left as it was.
func replaceBundle(name string, build func(draft string) error) error {
	folder, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	_, missing := os.Stat(folder)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	unlock, err := disk.TryLock(folder)
	if err != nil {
		return fmt.Errorf("publish to %s: %w", name, err)
	}
	if missing != nil {
		defer os.Remove(folder) // only if it is still empty
	}
	defer unlock()
	if err := checkReplaceable(name); err != nil {
		return err
	}
	// Inside the folder, so that it is on the same disk and the folder itself need not move.
	scratch, remove, err := disk.Scratch(folder)
	if err != nil {
		return err
	}
	defer remove()
	draft := filepath.Join(scratch, "draft")
	if err := os.Mkdir(draft, 0o777); err != nil {
		return err
	}
	if err := build(draft); err != nil {
		return err
	}
	// Checked again, since building takes a while.
	if err := cmp.Or(writeSums(draft), disk.Flush(draft), checkReplaceable(name)); err != nil {
		return err
	}
	return swap(folder, draft, scratch)
}

func swap(folder, draft, discarded string) error {
	if err := os.WriteFile(filepath.Join(folder, replacing), nil, 0o666); err != nil {
		return err
	}
	for _, name := range slices.Backward(entries) {
		if err := os.Rename(filepath.Join(folder, name), filepath.Join(discarded, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, name := range entries {
		if err := os.Rename(filepath.Join(draft, name), filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	return os.Remove(filepath.Join(folder, replacing))
}

// checkReplaceable refuses a folder with whose contents something would be lost.
func checkReplaceable(folder string) error {
	found, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	cutShort := slices.ContainsFunc(found, func(entry os.DirEntry) bool { return entry.Name() == replacing })
	first := slices.IndexFunc(found, func(entry os.DirEntry) bool {
		return !isOurs(entry.Name()) && (!cutShort || !slices.Contains(entries, entry.Name()))
	})
	if first < 0 {
		return nil
	}
	listed, err := readSums(folder)
	if err != nil {
		return fmt.Errorf("%s holds %s, and is no bundle: name a new or empty folder", folder, found[first].Name())
	}
	faults, err := checkSums(folder, listed, isOurs)
	if len(faults) > 0 {
		return fmt.Errorf("%s holds a bundle that has been changed (%s): name a new or empty folder", folder, faults[0])
	}
	return err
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
