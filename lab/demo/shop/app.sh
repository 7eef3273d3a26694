# shellcheck shell=sh
# Serves what the database holds. It logs its password, as careless programs do.
echo "INFO connecting to $DATABASE_URL"
mkdir -p /tmp/www
httpd -p 3000 -h /tmp/www
echo "INFO listening on :3000"
while :; do
    if timeout 3 wget -q -O /tmp/www/index.html http://db:5432/orders; then
        echo "INFO refreshed $(wc -l </tmp/www/index.html) orders"
    else
        echo "ERROR could not reach db:5432" >&2
    fi
    sleep 10
done
