package engine

// Squeezed returns config with so few usable bytes that a small graph does not fit.
func Squeezed(config Config, usable int64) Config {
	config.usable = usable
	return config
}
