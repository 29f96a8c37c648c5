/** Tables in memory, and the log and snapshots that make their changes durable. */
@NullMarked
package org.oblivium.journal;

import org.jspecify.annotations.NullMarked;
