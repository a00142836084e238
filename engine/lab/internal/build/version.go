// Package build says which beastdb this is.
package build

// Version is recorded with every run. The Makefile sets it from git.
var Version = "unknown"
