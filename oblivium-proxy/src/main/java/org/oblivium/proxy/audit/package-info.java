/** Runs workloads through schemes, attacks what the store saw, and reports the results. */
@NullMarked
package org.oblivium.proxy.audit;

import org.jspecify.annotations.NullMarked;
