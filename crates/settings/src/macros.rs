//! The macros that declare settings.

/// Defines a struct of settings, with its `Default`, its `serde` traits and its [`Section`].
///
/// Each field has a doc comment and, after `=`, a [`setting`] or a nested [`section`]. The doc
/// comment is also the user's help. Its first paragraph should fit on a line, since a [`listing`]
/// puts it beside the value. Later paragraphs appear only in the [`markdown`] reference.
///
/// If any setting is [`scheduled`], the outermost struct ends with `..NAME`, which adds a private
/// field of that name for the [`Schedules`].
///
/// [`scheduled`]: crate::Setting::scheduled
/// [`Schedules`]: crate::Schedules
/// [`Section`]: crate::Section
/// [`setting`]: crate::setting()
/// [`section`]: crate::section()
/// [`listing`]: crate::listing()
/// [`markdown`]: crate::markdown()
#[macro_export]
macro_rules! settings {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident {
            $(
                $(#[doc = $help:literal])+
                $visibility:vis $field:ident: $type:ty = $setting:expr,
            )+
            $(..$schedules:ident)?
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq, ::serde::Serialize, ::serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($(#[doc = $help])+ $visibility $field: $type,)+
            $(#[serde(skip)] $schedules: $crate::Schedules,)?
        }

        impl Default for $name {
            fn default() -> $name {
                <$name as $crate::Section>::defaults()
            }
        }

        $crate::impl_section! {
            $name { $($(#[doc = $help])+ $field: $type = $setting,)+ $(..$schedules)? }
        }
    };
}

/// Declares the fields of a struct that is defined elsewhere as settings. They are written as in
/// [`settings!`], and the compiler insists on all of them.
#[macro_export]
macro_rules! impl_section {
    (
        $name:ident {
            $(
                $(#[doc = $help:literal])+
                $field:ident: $type:ty = $setting:expr,
            )+
            $(..$schedules:ident)?
        }
    ) => {
        impl $crate::Section for $name {
            fn defaults() -> $name {
                $name {
                    $($field: $crate::Setting::<$type>::into_default($setting),)+
                    $($schedules: $crate::Schedules::default(),)?
                }
            }

            $(
                fn schedules(&self) -> Option<&$crate::Schedules> {
                    Some(&self.$schedules)
                }

                fn schedules_mut(&mut self) -> Option<&mut $crate::Schedules> {
                    Some(&mut self.$schedules)
                }
            )?

            fn fields() -> Vec<$crate::Field> {
                vec![$(
                    $crate::Setting::<$type>::into_field($setting, stringify!($field), &[$($help),+]),
                )+]
            }
        }
    };
}
