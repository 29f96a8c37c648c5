/** Commands on sets. */
@NullMarked
package org.oblivium.proxy.family.internal.set;

import org.jspecify.annotations.NullMarked;
