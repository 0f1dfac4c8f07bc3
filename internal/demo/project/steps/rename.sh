# Renames greet to welcome in the folder $1.
echo "reading $1/"
sleep 1
if [ "$1" = web ] && mkdir "$DEMO_DIR/web-failed" 2>/dev/null; then
	echo "connection reset (a scripted failure)" >&2
	exit 1
fi
for file in "$1"/*.sh; do
	echo "editing $file"
	sed 's/^greet/welcome/' "$file" >"$file.new" && mv "$file.new" "$file"
	sleep 1
done
[ "$1" = cli ] && sleep 1
echo "renamed greet to welcome in $1/"
