/** Commands on hashes. */
@NullMarked
package org.oblivium.proxy.family.internal.hash;

import org.jspecify.annotations.NullMarked;
