#!/.stand-in/sh
# Takes the place of every program that a Compose file names. The first to run in a container is its server. Any later
# one is a health check, which passes once the server has run for two seconds.
PATH=/.stand-in
mark=/dev/shm/stand-in-$(readlink /proc/self/ns/mnt | tr -dc 0-9)
if [ -e "$mark" ]; then
  exec test -e "$mark.well"
fi
touch "$mark"
for port in $STAND_IN_PORTS; do
  nc -ll -p "$port" -e echo "$STAND_IN" &
done
trap exit TERM INT QUIT
sleep 2
touch "$mark.well"
[ -n "$STAND_IN_ONCE" ] && exit 0
sleep 86400 &
wait $!
