// Package slurm writes the shell script that hands a study's shards to Slurm, and knows where they keep their files.
package slurm

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Submission is a study to run as a job array, with a merge job after it.
type Submission struct {
	// Program, Dir and DB are absolute: beastdb itself, the folder that it runs in, and the database.
	Program, Dir, DB string
	// Study is the name or path that the user gave, and Name the study's own.
	Study, Name string
	Models      []Model
	Shards      int
	RunFlags    []string
	// Threads, unless 0, is what each shard is told to use, and so the processors that it asks for.
	Threads int
	// Options are sbatch's for both jobs, and ShardOptions for the array alone.
	Options, ShardOptions []string
}

// Model is one model, with the study's text as it is pinned for it.
type Model struct{ Name, Text string }

var notInNames = regexp.MustCompile(`[^\w.-]+`)

func (s Submission) jobName() string {
	name := strings.Trim(notInNames.ReplaceAllString(s.Name, "_"), ".-")
	return "beastdb-" + name[:min(len(name), 40)]
}

// Folder is the same for the same work, so that a second submission resumes the first.
func (s Submission) Folder() string {
	work := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d", s.Dir, s.Study, s.Models, s.Shards))
	return filepath.Join(s.DB+".shards", fmt.Sprintf("%s-%x", strings.TrimPrefix(s.jobName(), "beastdb-"), work[:4]))
}

// Script writes the frozen studies and both jobs into Folder, and submits them.
func (s Submission) Script() string {
	folder := s.Folder()
	var script strings.Builder
	fmt.Fprintf(&script, "#!/bin/sh\nset -eu\n%s\n%s\n", command("mkdir", "-p", folder), command("cd", folder))
	shard := "#!/bin/sh\nset -eu\n" + command("cd", s.Dir) + "\n"
	for i, model := range s.Models {
		frozen := fmt.Sprintf("study-%d.toml", i)
		writeFile(&script, frozen, model.Text)
		shard += fmt.Sprintf("%s \\\n  %s \\\n  --shard \"$SLURM_ARRAY_TASK_ID/%d\" --db %s\"$SLURM_ARRAY_TASK_ID\".duckdb \\\n  %s\n",
			command(s.Program, "run", "--model", model.Name), command("--frozen", filepath.Join(folder, frozen)),
			s.Shards, Quote(filepath.Join(folder, shardPrefix)), command(slices.Concat(s.RunFlags, []string{"--", s.Study})...))
	}
	writeFile(&script, "shard.sh", shard)
	writeFile(&script, "merge.sh", "#!/bin/sh\nexec "+command(s.Program, "merge", "--db", s.DB)+" "+ShardPattern(folder)+"\n")

	output := "--output=" + strings.ReplaceAll(folder, "%", "%%") + "/"
	sbatch := func(own []string, options ...[]string) string {
		return command(slices.Concat([]string{"sbatch", "--parsable", "--open-mode=append"}, own, slices.Concat(options...))...)
	}
	array := []string{"--job-name=" + s.jobName(), output + "shard-%a.log", "--requeue", fmt.Sprintf("--array=0-%d", s.Shards-1)}
	if s.Threads > 0 { // the user's own options come later, and so win
		array = append(array, fmt.Sprint("--cpus-per-task=", s.Threads))
	}
	// A job's number means something only on its cluster, which sbatch names after it if it had a choice.
	// The merge follows failed shards too: what they finished is whole, and it says what is missing.
	fmt.Fprintf(&script, `
shards=$(%s shard.sh)
case $shards in *\;*) cluster=${shards#*;} ;; *) cluster= ;; esac
shards=${shards%%%%;*}
merge=$(%s ${cluster:+"--clusters=$cluster"} --dependency="afterany:$shards" merge.sh) || { scancel ${cluster:+"--clusters=$cluster"} "$shards"; exit 1; }
echo "submitted job array $shards, and merge job ${merge%%%%;*} to follow it"
`,
		sbatch(array, s.Options, s.ShardOptions),
		sbatch([]string{"--job-name=" + s.jobName() + "-merge", output + "merge.log"}, s.Options))
	return script.String()
}

// writeFile renames the file into place, since a shard of an earlier submission may be reading it.
// A bar opens each line, so that none can end the here-document, or so much as begin like its end:
// dash then drops a byte that is not ASCII.
func writeFile(script *strings.Builder, name, text string) {
	barred := "| " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n| ")
	fmt.Fprintf(script, "\ncut -b 3- > %s.new <<'END'\n%s\nEND\nmv %[1]s.new %[1]s\n", name, barred)
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Quote makes text one word of a shell command.
func Quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}

const shardPrefix = "shard-"

// ShardPattern is the shell's pattern for the databases in a submission's folder.
func ShardPattern(folder string) string {
	return Quote(filepath.Join(folder, shardPrefix)) + "*.duckdb"
}

// Folders lists the folders of the submissions to a database.
func Folders(db string) []string { return list(db+".shards", "*") }

// Shards lists the databases in a submission's folder.
func Shards(folder string) []string { return list(folder, shardPrefix+"*.duckdb") }

// list is Glob for a folder whose own name may hold * or [.
func list(folder, pattern string) (paths []string) {
	entries, _ := os.ReadDir(folder) // most databases have no such folder
	for _, entry := range entries {
		if matches, _ := filepath.Match(pattern, entry.Name()); matches {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}
