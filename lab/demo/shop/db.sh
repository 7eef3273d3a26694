# shellcheck shell=sh
# Stands in for a database: it keeps a file in a volume and answers on a port.
[ -e /var/lib/db/orders ] || printf '1001 rope\n1002 chain\n' >/var/lib/db/orders
httpd -p 5432 -h /var/lib/db
echo "LOG:  database system is ready to accept connections"
while sleep 60; do
    echo "LOG:  checkpoint complete"
done
