echo "starting from the work of all three callers"
sleep 1
{
	echo "greet is now welcome, in:"
	grep -l '^welcome' ./*/*.sh
} >CHANGELOG
echo "wrote CHANGELOG"
