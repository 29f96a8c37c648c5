#!/bin/bash
# The image's health check. It asks /ready with bash alone, so that the image needs no HTTP client.
set -eu
exec 3<>"/dev/tcp/127.0.0.1/$OBLIVIUM_METRICS_PORT"
printf 'GET /ready HTTP/1.0\r\n\r\n' >&3
read -r _ status _ <&3
[ "$status" = 200 ]
