. ./lib/greet.sh
greet web
