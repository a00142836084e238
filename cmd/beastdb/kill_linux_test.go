package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"beastdb/schema/store"
)

// TestEveryWritePoint stops each command at every system call, which is wherever a kill could leave its files. It opens
// each state that differs outside the scratch folders. Bytes go only into those, so no torn write can reach a reader.
func TestEveryWritePoint(t *testing.T) {
	for name, w := range writings(t) {
		t.Run(name, func(t *testing.T) {
			l := siteFrom(t, w.start)
			var states []*site
			last, writes := "", 0
			l.trace(w.words, func(written string) {
				if strings.HasPrefix(written, l.dir) {
					writes++
					if !strings.Contains(written, "/.beastdb-scratch-") {
						t.Errorf("%s is written in place", written)
					}
				}
				if now := visible(l.dir); now != last {
					last, states = now, append(states, siteFrom(t, l.dir))
				}
			})
			l.wantOneFile()
			held, after := w.before, l.holding()
			for _, state := range states {
				held = state.wantBetween(w, held, after)
			}
			t.Logf("%d writes, %d states", writes, len(states))
			if held != after || after == w.before || writes == 0 {
				t.Fatalf("the last state holds %+v, want %+v, and more than %+v", held, after, w.before)
			}
			// The next write clears up after a kill, and counts nothing twice.
			for _, state := range []*site{states[len(states)/2], states[len(states)-3]} {
				held = state.holding()
				l.must(store.Open(state.db).Update(t.Context(), nil))
				state.wantBetween(w, held, held)
				state.wantOneFile()
			}
		})
	}
}

func visible(folder string) (state string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && strings.HasPrefix(entry.Name(), ".beastdb-scratch-") {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			state += fmt.Sprintln(path, info.Size(), info.ModTime())
		} else {
			state += path
		}
		return nil
	})
	return state
}

// writtenArgument gives, for each call that changes a file's bytes, the argument that is the file.
var writtenArgument = map[uint64]int{
	unix.SYS_WRITE: 0, unix.SYS_PWRITE64: 0, unix.SYS_WRITEV: 0, unix.SYS_PWRITEV: 0, unix.SYS_FTRUNCATE: 0, unix.SYS_FALLOCATE: 0,
	unix.SYS_SENDFILE: 0, unix.SYS_COPY_FILE_RANGE: 2, unix.SYS_SPLICE: 2,
}

// idleCalls are the frequent ones that change no file.
var idleCalls = []uint64{unix.SYS_FUTEX, unix.SYS_NANOSLEEP, unix.SYS_SCHED_YIELD, unix.SYS_MADVISE, unix.SYS_MMAP, unix.SYS_MPROTECT,
	unix.SYS_PREAD64, unix.SYS_READ, unix.SYS_RT_SIGRETURN, unix.SYS_TGKILL, unix.SYS_GETPID, unix.SYS_EPOLL_PWAIT}

// trace runs a command, and calls visit as each system call begins, with the file that it writes to, if any.
func (l *site) trace(words []string, visit func(written string)) {
	runtime.LockOSThread() // a tracer is one thread
	defer runtime.UnlockOSThread()
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Env = l.dir, append(os.Environ(), "TEST_COMMIT_INTERVAL=100ms")
	command.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	if err := command.Start(); err != nil {
		l.Skip("this system lets no process be traced: ", err)
	}
	for pid := command.Process.Pid; ; {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-pid, &status, unix.WALL, nil)
		signal := 0
		switch {
		case err == unix.EINTR:
			continue
		case err != nil || thread == pid && status.Signaled() || thread == pid && status.Exited() && status.ExitStatus() != 0:
			l.Fatalf("%v ended with %v, %v", words, status, err)
		case thread == pid && status.Exited():
			return
		case !status.Stopped():
			continue
		case status.StopSignal() == unix.SIGTRAP|0x80:
			var call struct { // ptrace_syscall_info
				op        uint8
				_         [23]byte
				number    uint64
				arguments [6]uint64
			}
			_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread), unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0)
			if call.op == unix.PTRACE_SYSCALL_INFO_ENTRY && !slices.Contains(idleCalls, call.number) {
				written := ""
				if at, writes := writtenArgument[call.number]; writes {
					written, _ = os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, call.arguments[at]))
				}
				visit(written)
			}
		case status.StopSignal() == unix.SIGTRAP || status.StopSignal() == unix.SIGSTOP: // the program's start, or a thread's
			_ = unix.PtraceSetOptions(thread, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_EXITKILL)
		default:
			signal = int(status.StopSignal())
		}
		_ = unix.PtraceSyscall(thread, signal) // unless the thread has ended
	}
}
