/** Parts of the stores that other modules' tests need. They are no supported API. */
@NullMarked
package org.oblivium.store.internal;

import org.jspecify.annotations.NullMarked;
