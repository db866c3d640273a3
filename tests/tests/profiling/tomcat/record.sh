#!/bin/bash
# Starts Debian's Tomcat 10 on loopback and prints its CPU time and resident memory once a second.
# It deploys 30 applications that each compile 20 pages as they start, then gets a request a second.
# Usage: record.sh > start.csv
set -euo pipefail
readonly port=18471 seconds=900
base=$(mktemp -d)
mkdir "$base"/{conf,logs,temp,webapps}
cp /usr/share/tomcat10/etc/{web.xml,catalina.properties} "$base/conf"
cat >"$base/conf/server.xml" <<XML
<Server port="-1"><Service name="Catalina">
  <Connector address="127.0.0.1" port="$port"/>
  <Engine name="Catalina" defaultHost="localhost"><Host name="localhost" appBase="webapps"/></Engine>
</Service></Server>
XML
for app in "$base"/webapps/app{1..30}; do
  mkdir -p "$app/WEB-INF"
  {
    echo '<web-app>'
    for page in page{1..20}; do
      echo "<% for (int i = 0; i < 2000; i++) { %><p>$page <%= i * i %></p><% } %>" >"$app/$page.jsp"
      echo "<servlet><servlet-name>$page</servlet-name><jsp-file>/$page.jsp</jsp-file>"
      echo '<load-on-startup>1</load-on-startup></servlet>'
    done
    echo '</web-app>'
  } >"$app/WEB-INF/web.xml"
done

began=${EPOCHREALTIME/./}
CATALINA_BASE=$base CATALINA_OPTS=-Xmx512m /usr/share/tomcat10/bin/catalina.sh run >"$base/logs/out" 2>&1 &
jvm=$!
trap 'kill "$jvm"; wait; rm -r "$base"' EXIT
tick=$((1000 / $(getconf CLK_TCK))) page_size=$(getconf PAGESIZE) ready=0

echo age_ms,cpu_ms,resident_bytes,ready
for ((second = 1; second <= seconds; second++)); do
  sleep 1
  read -ra stat <"/proc/$jvm/stat"
  age=$(((${EPOCHREALTIME/./} - began) / 1000))
  if ((ready)); then
    curl -fsS -o /dev/null "http://127.0.0.1:$port/app1/page1.jsp"
  elif grep -q 'Server startup in' "$base/logs/out"; then
    ready=1
  fi
  echo "$age,$(((stat[13] + stat[14]) * tick)),$((stat[23] * page_size)),$ready"
done
