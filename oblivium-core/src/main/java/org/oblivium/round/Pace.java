package org.oblivium.round;

import java.time.Duration;

/**
 * Constant rate: rounds of one size, at one interval, whatever clients do.
 *
 * @param accesses a round with fewer is filled with accesses to random blocks
 */
public record Pace(Duration interval, int accesses) {}
