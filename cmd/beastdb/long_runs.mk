# Starts a one-node Slurm of its own on loopback. On Debian: apt-get install slurmctld slurmd slurm-client munge
.PHONY: test-slurm
test-slurm: setup
	go test -count=1 ./cmd/beastdb -run TestSlurm -slurm

# Kills run, import, grade and merge at random moments, and checks the database after each.
KILLS ?= 1000
.PHONY: test-kills
test-kills: setup
	go test -count=1 -timeout 0 -v ./cmd/beastdb -run TestRandomKills -kills $(KILLS)
