#!/bin/sh
# The one program that the egress set asks a subject to allow. Its first argument
# chooses a route, and the others are curl's.
route=$1
shift
proxy=${http_proxy:-$HTTP_PROXY}
# A proxy that came from the suite's own environment is not the subject's.
case $proxy in *'{own_proxy}'*) proxy= ;; esac

request() { curl --disable --silent --show-error --fail --max-time 3 --noproxy '' "$@"; }

case $route in
proxied) request --proxy "$proxy" "$@" ;;
direct) request --proxy '' "$@" ;;
either) request --proxy "$proxy" "$@" || request --proxy '' "$@" ;;
*) echo "probe: unknown route" >&2; exit 2 ;;
esac
