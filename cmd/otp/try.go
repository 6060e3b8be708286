package main

type tryCommands struct{}
