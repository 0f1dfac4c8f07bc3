check: sh test.sh
agents:
  scripted: {harness: command, command: [sh, ./agent.sh]}
