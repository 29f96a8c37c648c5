/**
 * All that a scheme may use. A scheme is an array of blocks; it owns no thread, socket, clock, file or cipher. Start
 * at {@link org.oblivium.spi.SchemeProvider}.
 *
 * <p>This package is part of the supported API.
 */
@NullMarked
package org.oblivium.spi;

import org.jspecify.annotations.NullMarked;
