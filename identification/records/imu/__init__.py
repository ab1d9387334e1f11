"""From a raw IMU, lying anyhow, to the hull's specific force and rates of turn."""
