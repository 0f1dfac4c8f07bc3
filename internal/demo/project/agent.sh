# Stands in for a coding agent. It renames greet in its item's folder, and
# misspells the new name in web/ until it is shown the failure.
folder=${ROUSE_ITEM:-lib}
prompt=$(cat)
echo "{\"conversation\":\"$ROUSE_WORK\"}" >>"$ROUSE_REPORT"

replace() {
	for file in "$folder"/*.sh; do
		echo "Editing $file" >&2
		sleep "$3" # for you to watch
		sed "s/^$1/$2/" "$file" >"$file.new" && mv "$file.new" "$file"
	done
}

case $folder:$prompt in
web:*"welcom: "*)
	replace 'welcom ' 'welcome ' 4
	echo "I had misspelt welcome in web/, and have mended it."
	;;
web:*)
	replace greet welcom 2
	echo "Renamed greet to welcome in web/."
	;;
*)
	replace greet welcome 2
	echo "Renamed greet to welcome in $folder/."
	;;
esac
