sleep 1.5 # for you to watch
status=0
for part in api web cli; do
	said=$(sh "$part/main.sh" 2>&1)
	if [ "$said" = "Hello, $part" ]; then
		echo "ok $part"
	else
		echo "FAIL: $said"
		status=1
	fi
done
exit $status
