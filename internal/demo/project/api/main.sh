. ./lib/greet.sh
greet api
