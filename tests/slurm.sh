#!/usr/bin/env bash
# Runs scripts/slurm-simulate on a private one-node Slurm, and compares the result with a single run.
# Needs root, and Debian's slurm-wlm and munge. Usage: slurm.sh PATH_TO_SMC
set -euo pipefail

SMC=$(realpath "$1")
submit=$(realpath "$(dirname "$0")/../scripts/slurm-simulate")
for program in slurmctld slurmd sbatch munged; do
    command -v $program >/dev/null || { echo "$program is missing: apt-get install slurm-wlm" >&2; exit 1; }
done
[[ $EUID -eq 0 ]] || { echo "slurmd must run as root" >&2; exit 1; }

work=$(mktemp -d)
chmod 755 "$work"
daemons=()
trap 'kill "${daemons[@]}" 2>/dev/null; wait; rm -rf "$work"' EXIT
cd "$work"
mkdir state spool
export SMC SLURM_CONF=$work/slurm.conf

cat >slurm.conf <<CONF
ClusterName=smc
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=26817
SlurmdPort=26818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$work/munge.socket
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
ReturnToService=2
MaxArraySize=3
NodeName=node NodeAddr=127.0.0.1 NodeHostname=$(hostname -s) CPUs=2
PartitionName=main Nodes=node Default=YES State=UP
CONF

head -c 128 /dev/urandom >munge.key
chmod 600 munge.key
munged --foreground --force --key-file="$work/munge.key" --socket="$work/munge.socket" \
    --pid-file="$work/munge.pid" --seed-file="$work/munge.seed" >munged.log 2>&1 &
daemons+=($!)
slurmctld -D >slurmctld.log 2>&1 &
daemons+=($!)
slurmd -D -N node >slurmd.log 2>&1 &
daemons+=($!)

within_two_minutes() {
    for _ in $(seq 120); do
        eval "$1" && return
        sleep 1
    done
    echo "gave up waiting for: $1" >&2
    tail -n 20 ./*.log ./*.shards/*.log >&2
    exit 1
}

within_two_minutes '[[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]'
result="100%a merged.csv"
through_slurm() {
    "$submit" "$1" "$result" "${@:2}" --threads 2 --plot merged.svg
    within_two_minutes '[[ -z $(squeue --noheader) ]]'
    "$SMC" simulate "${@:2}" -o single.csv --plot single.svg
    cmp "$result" single.csv
    cmp merged.svg single.svg
}
flags=(--rule sandwich:2 -C "1,opt" --alpha "1,4" --trials 50)
through_slurm 5 "${flags[@]}"
echo "5 shards, in three arrays, equal the single run"
through_slurm 5 "${flags[@]}"
grep -q "finished already" "$result.shards/1.log"
echo "a second submission computes nothing"
through_slurm 2 "${flags[@]}" --noise 0.1
echo "another request leaves the old shards out"
