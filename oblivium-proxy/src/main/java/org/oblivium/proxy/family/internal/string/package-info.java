/** Commands on strings, and on the bitmaps and HyperLogLogs that are stored as strings. */
@NullMarked
package org.oblivium.proxy.family.internal.string;

import org.jspecify.annotations.NullMarked;
