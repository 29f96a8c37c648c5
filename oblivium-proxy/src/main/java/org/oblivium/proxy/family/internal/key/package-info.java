/** Commands on keys of any type. */
@NullMarked
package org.oblivium.proxy.family.internal.key;

import org.jspecify.annotations.NullMarked;
