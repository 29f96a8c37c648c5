/** Helpers that the modules share. They are not part of the supported API. */
@NullMarked
package org.oblivium.io.internal;

import org.jspecify.annotations.NullMarked;
