package main

func keepNative() {}
