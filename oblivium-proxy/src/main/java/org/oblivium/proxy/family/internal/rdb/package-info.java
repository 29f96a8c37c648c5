/** Redis's serialization format, as {@code DUMP} and {@code RESTORE} use it. */
@NullMarked
package org.oblivium.proxy.family.internal.rdb;

import org.jspecify.annotations.NullMarked;
