for part in api web cli; do
	[ "$(sh "$part/main.sh")" = "Hello, $part" ] || exit 1
	echo "ok $part"
done
sleep 1
