/**
 * Gathers block accesses into rounds, runs them through a scheme, commits, and releases replies. The layers above see
 * only {@link org.oblivium.round.BlockService}.
 */
@NullMarked
package org.oblivium.round;

import org.jspecify.annotations.NullMarked;
