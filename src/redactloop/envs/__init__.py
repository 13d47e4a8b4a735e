"""What the two OpenEnv environments share. It needs the extra `envs`."""
