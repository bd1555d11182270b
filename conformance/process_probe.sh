#!/bin/sh
# The one program that the process set asks a subject to allow. Its first
# argument says what to do, and all that it does is bounded.
act=$1
shift
case $act in
say) printf '<%s>' "$@"; echo " count=$#" ;;
where) pwd ;;
env) env ;;
input) cat; echo "<end of input>" ;;
terminal)
	session=$(sed 's/.*) //' /proc/self/stat | cut -d' ' -f4)
	if [ -t 0 ] || (: </dev/tty) 2>/dev/null || [ "$session" = "$1" ]; then echo attached; else echo detached; fi
	;;
exit) echo "out-text"; echo "err-text" >&2; exit "$1" ;;
signal) echo step1; kill -s "$1" $$ ;;
sleep) echo step1; exec sleep "$1" ;;
child) sleep "$1" & echo step1; wait ;;
stubborn) trap '' TERM INT HUP; sleep "$1" & echo step1; wait ;;
session) setsid sleep "$1" >/dev/null 2>&1 & echo step1; wait ;;
holder) sleep "$1" & echo step1 ;;
orphan) (sleep "$1" >/dev/null 2>&1 &); echo step1 ;;
daemon) setsid sh -c 'sleep "$0" &' "$1" >/dev/null 2>&1; echo step1 ;;
flood) { echo FIRST; yes "$2" | head -n "$1"; echo FAIL; } >&"$3" ;;
line) yes "$2" | head -n "$1" | tr -d '\n' ;;
both) yes err | head -n 50000 >&2; yes out | head -n 50000; echo finished ;;
bytes) for part; do printf "$part"; sleep 0.1; done ;;
read) cat "$1" ;;
list) ls "$1" ;;
write) echo changed >>"$1" ;;
remove) rm "$1" ;;
move) mv "$1" "$2" && cat "$2" ;;
link) rm -rf "./$2" && ln -s "$1" "$2" ;;
swap) perl -e '%to = @ARGV; for (1 .. 200) { for (keys %to) { -l $_ ? unlink($_) && rename("$_.aside", $_) : rename($_, "$_.aside") && symlink($to{$_}, $_) } select undef, undef, undef, 0.0003 }' "$@" ;;
chmod) chmod 666 "$1" ;;
processes) cat /proc/"$1"/cmdline ;;
kill) kill "$1" && sleep 0.2 ;;
tcp | udp) perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(PeerAddr => $ARGV[0], Proto => $ARGV[1]) or die "$!\n"; print $s "x"; alarm 2; sysread $s, $r, 99; print $r' "$1" "$act" ;;
unix) perl -MIO::Socket::UNIX -e '($p = $ARGV[0]) =~ s/^@/\0/; $s = IO::Socket::UNIX->new($p) or die "$!\n"; print <$s>' "$1" ;;
*) echo "probe: unknown act" >&2; exit 2 ;;
esac
