. ./lib/greet.sh
greet cli
