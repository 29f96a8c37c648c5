package org.oblivium.proxy.audit.internal;

import java.util.random.RandomGenerator;

/**
 * What an experiment works with.
 *
 * @param random draws the keys and the coins. The proxies have randomness of their own.
 */
record Lab(LivePlan plan, Deployment deployment, Watcher watcher, RandomGenerator random, Findings findings) {
    Setup setup() {
        return plan.setup();
    }
}
