/** The master key and all that is derived from it. */
@NullMarked
package org.oblivium.crypto;

import org.jspecify.annotations.NullMarked;
