package code

const hostVariable = "CODE_TEST_HOST"

func runHost(string) {}
