# Runs in a container, and prints what it sees there as lines of `FACT<tab>VALUE`. Each argument asks for one thing.
PATH=/.stand-in
say() { printf '%s\t%s\n' "$1" "$(echo $2)"; }
answer() { timeout 3 nc "$1" "$2" </dev/null 2>/dev/null; }

# Without one of these, both sides would find nothing, and agree.
for program in find md5sum nc sort stat timeout wget; do
  [ -e "$PATH/$program" ] || { echo "BusyBox has no $program" >&2; exit 1; }
done

for wish in "$@"; do
  what=${wish#*=}
  case ${wish%%=*} in
    self)
      say user "$(id -u) $(id -G)"
      say folder "$PWD"
      say limits "$(ulimit -n) $(grep -E '^(CapBnd|NoNewPrivs|Seccomp):' /proc/self/status)"
      ;;
    write)
      if [ -d "$what" ]; then file=$what/by-${STAND_IN##*/}; else file=$what; fi
      if (: >>"$file") 2>/dev/null; then say "writes $what" yes; else say "writes $what" no; fi
      ;;
    list)
      say "owner $what" "$(stat -c %u:%g "$what")"
      say "content $what" "$(find "$what" -maxdepth 4 -type f -exec md5sum {} + 2>/dev/null | sort -k2 | head -n 200)"
      ;;
    resolve)
      # wget says the address before it connects, and needs no privilege.
      (
        address=$(timeout 3 wget -O /dev/null "http://$what:1/" 2>&1 | sed -n '1s/^Connecting.*(\([0-9.]*\):1).*/\1/p')
        say "resolves $what" "$address"
      ) &
      ;;
    reach)
      set -- $what
      (say "reaches $1" "$(for address in $3 $4 $5 $6; do answer "$address" "$2"; done | sort -u)") &
      ;;
  esac
done
wait
