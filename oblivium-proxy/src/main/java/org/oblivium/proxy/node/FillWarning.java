package org.oblivium.proxy.node;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns once each time that the store fills past four fifths. */
final class FillWarning {
    private static final Logger LOG = LoggerFactory.getLogger(FillWarning.class);
    private static final double WARN_AT = 0.8;
    private static final double REARM_AT = 0.7;

    private boolean warned;

    void check(int used, int capacity) {
        if (!warned && capacity > 0 && used >= WARN_AT * capacity) {
            warned = true;
            LOG.warn(
                    "the store is 80% full, with {} of {} blocks used; make room with 'oblivium migrate --capacity {}'",
                    used, capacity, 2L * capacity);
        } else if (used < REARM_AT * capacity) {
            warned = false;
        }
    }
}
