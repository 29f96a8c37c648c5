package org.oblivium.spi;

/** A figure that operators can watch. It must never hold a block number or contents. */
@FunctionalInterface
public interface Gauge {
    void set(double value);
}
