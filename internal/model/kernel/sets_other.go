//go:build !amd64 && !arm64

package kernel

func available() []set { return nil }
