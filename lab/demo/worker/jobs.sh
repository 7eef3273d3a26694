# shellcheck shell=sh
# Logs much that is routine, and now and then something that is not.
job=0
while :; do
    job=$((job + 1))
    echo "INFO job $job on queue $QUEUE done in $((job * 37 % 180 + 12)) ms"
    [ $((job % 40)) = 0 ] && echo "WARN queue $QUEUE is $((job % 7 + 3)) s behind"
    [ $((job % 90)) = 0 ] && echo "ERROR job $job: smtp.example.invalid timed out, will retry" >&2
    [ $((job % 250)) = 0 ] && cat >&2 <<END
ERROR job $job failed
Traceback (most recent call last):
  File "/app/worker.py", line 48, in run
    total = invoice_total(order)
  File "/app/invoices.py", line 17, in invoice_total
    return order["net"] * RATES[order["country"]]
KeyError: 'XK'
END
    # The first jobs are a backlog, so that there are logs to read at once.
    [ "$job" -lt 600 ] || sleep 1
done
